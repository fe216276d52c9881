import { hubspot, slack } from './clients.js'

// The customer's company in HubSpot, and the Slack user who owns it.
export async function findAccount(email) {
  const { results } = await hubspot.crm.contacts.searchApi.doSearch({
    filterGroups: [{ filters: [{ propertyName: 'email', operator: 'EQ', value: email }] }],
    properties: ['firstname', 'hubspot_owner_id'],
  })
  const [contact] = results
  if (!contact) throw new Error(`No HubSpot contact has the address ${email}`)

  const links = await hubspot.crm.associations.v4.basicApi.getPage('contacts', contact.id, 'companies')
  const companyId = links.results[0]?.toObjectId
  const company = companyId && (await hubspot.crm.companies.basicApi.getById(companyId, ['name', 'hubspot_owner_id']))

  const ownerId = company?.properties.hubspot_owner_id ?? contact.properties.hubspot_owner_id
  if (!ownerId) throw new Error(`Nobody owns ${email} in HubSpot`)
  const owner = await hubspot.crm.owners.ownersApi.getById(Number(ownerId))
  const { user } = await slack.users.lookupByEmail({ email: owner.email })

  return {
    email,
    firstName: contact.properties.firstname ?? 'there',
    name: company?.properties.name ?? email,
    owner: { slackId: user.id, name: `${owner.firstName} ${owner.lastName}`.trim() },
  }
}
